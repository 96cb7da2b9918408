"""The two listeners. They find a request's tenant and model, and pass its body on unread."""
