"""A club's breeding records, and the standings that its award programmes make of them."""
