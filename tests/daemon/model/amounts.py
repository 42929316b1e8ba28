"""Exact decimals, by Python's own arithmetic. A whole one is an int."""

import decimal

PLACES_MAX = 18

# Enough for any total, and no operation may round.
decimal.getcontext().prec = 80
decimal.getcontext().traps[decimal.Inexact] = True


def show(field):
    """An amount in its shortest form, and any other field as it is."""
    return f"{field.normalize():f}" if isinstance(field, decimal.Decimal) else str(field)


def simplest(amount):
    return int(amount) if amount == int(amount) else amount
