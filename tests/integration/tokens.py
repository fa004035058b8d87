"""An app's own tokens, and the settings of a server that exchanges them."""

import time

import jwt

SECRET = "the app's secret, of at least 32 characters"
APP = {"HUBBUB_JWT_ISSUER": "my-app", "HUBBUB_JWT_AUDIENCE": "hubbub", "HUBBUB_JWT_SECRET": SECRET}


def token(key=SECRET, algorithm="HS256", headers=None, **changes):
    claims = {"iss": "my-app", "aud": "hubbub", "sub": "42", "exp": time.time() + 60} | changes
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm, headers)
