"""Tests of the Redis port."""
