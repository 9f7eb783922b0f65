"""What a feature is given: the message, its context and the services of its user."""
