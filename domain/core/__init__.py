"""What every subject is built on. It knows none of them."""
