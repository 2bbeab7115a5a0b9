"""Model servers with prefill and decode apart, and the proof that they fit."""
