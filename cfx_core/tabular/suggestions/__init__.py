"""Rules and a schema that CFX proposes from a table alone, each with its reason."""
