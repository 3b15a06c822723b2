"""One tool loop in each framework. `ask(api, stream, question)` gives the final text."""

SYSTEM = "You forecast the weather."
MODELS = {
    "chat": "gpt-4o-mini",
    "responses": "gpt-4o-mini",
    "anthropic": "claude-sonnet-4-5",
    "gemini": "gemini-2.5-flash",
    "completions": "gpt-3.5-turbo-instruct",
}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "weather", "description": "The weather in a city.", "parameters": SCHEMA}


def weather(city: str, days: int = 1) -> dict:
    """The weather in a city."""
    return {"city": city, "tempC": len(city)}
