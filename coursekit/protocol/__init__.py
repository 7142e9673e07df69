"""OpenAI's protocol, as the local server and the scripted clients keep to it."""
