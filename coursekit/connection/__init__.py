"""From settings to a client: hosted providers, the built-in model and its recordings.

Start at `connect()` in `client.py`.

- `choosing.py` decides who answers, and `providers.py` checks that one's settings.
- `client.py` builds the `openai` client, and `network.py` its HTTP client.
- `entra.py` signs in to Azure.
- `explain.py` rewords the SDK's errors as a cause and a remedy.
- `replay.py` answers from a recording or the local model. `recording.py` makes one.
- `reading_ahead.py` has the local model read an agent's tools early.
- `saving.py` writes what lesson 00's form was given.
- `room/` joins a teacher's room, whose model is one more provider.
"""
