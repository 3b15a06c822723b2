"""A chain that retrieves a document, asks the model, and then fails."""

from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langchain_openai import ChatOpenAI

from . import MODELS


class Almanac(BaseRetriever):
    def _get_relevant_documents(self, query, **_):
        return [Document("April is wet.", metadata={"page": 4})]


def check_forecast(answer):
    raise ValueError("the forecast has no date")


async def ask(api, stream, question):
    prompt = ChatPromptTemplate([("user", "{documents}\n{question}")])
    inputs = {"documents": Almanac(), "question": RunnablePassthrough()}
    try:
        (inputs | prompt | ChatOpenAI(model=MODELS[api]) | check_forecast).invoke(question)
    except ValueError as error:
        return str(error)
