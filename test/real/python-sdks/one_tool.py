import shop
from langchain_core.tools import tool

print(tool(shop.weather).invoke({"city": "Paris"}))
