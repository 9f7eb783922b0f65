"""The ledger of paid calls, and the traces of turns."""
