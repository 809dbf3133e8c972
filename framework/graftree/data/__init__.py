"""Tables, schemas, labels, costs and readers."""
