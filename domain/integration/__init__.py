"""What an app's own back end uses: token exchange, the admin API, imports and webhooks."""
