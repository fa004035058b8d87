"""The push providers: FCM, APNs and Web Push. Each is imported only where it is configured."""
