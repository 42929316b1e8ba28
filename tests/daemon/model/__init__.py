"""The protocol written as simply as possible, and random requests to hold a daemon against it."""
