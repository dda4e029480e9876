"""The requests and replies of /v1, which the server and the client share."""
