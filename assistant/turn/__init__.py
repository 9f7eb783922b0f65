"""One turn: its prompt, the main model and its tools, and the attachments."""
