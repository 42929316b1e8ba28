"""Replicas and failover."""
