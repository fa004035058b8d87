"""The HTTP adapter: the routes of the operation table, files, the published documents and the web app."""
