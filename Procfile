web: hubbub serve --host 0.0.0.0 --no-worker --no-migrate
worker: hubbub worker --no-migrate
release: hubbub migrate
