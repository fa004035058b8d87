"""Local servers that speak the protocols of FCM, APNs and Web Push, and check what the real ones check."""
