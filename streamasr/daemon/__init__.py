"""Events and control over ZeroMQ."""
