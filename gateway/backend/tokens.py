"""Checks the JWTs of an app's back end or OIDC provider."""

import asyncio
import logging
import time
from typing import Any

import aiohttp
import jwt

from domain.errors import ApiError, unavailable

log = logging.getLogger(__name__)

_WITH_A_SECRET = ["HS256", "HS384", "HS512"]
_WITH_A_KEY = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_LEEWAY_SECONDS = 30
_KEYS_LAST_SECONDS = 600
_BETWEEN_FETCHES_SECONDS = 2  # so that made-up key ids cannot make this hammer the provider
_FETCH_SECONDS = 5


class TokenChecker:
    def __init__(self, issuer: str, audience: str, secret: str | None, jwks_url: str | None) -> None:
        """With neither a secret nor a URL, the keys are found by OIDC discovery at the issuer."""
        self._issuer = issuer
        self._audience = audience
        self._secret = secret
        self._jwks_url = jwks_url
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -float("inf")
        self._one_fetch = asyncio.Lock()

    async def claims(self, token: str) -> dict[str, Any]:
        try:
            key = self._secret or (await self._key(jwt.get_unverified_header(token).get("kid"))).key
            return jwt.decode(
                token,
                key,
                _WITH_A_SECRET if self._secret else _WITH_A_KEY,
                audience=self._audience,
                issuer=self._issuer,
                leeway=_LEEWAY_SECONDS,
                options={"require": ["exp", "sub", "iss", "aud"], "verify_sub": False},
            )
        except (jwt.PyJWTError, TypeError, ValueError) as error:  # the last two: a key of another kind than its `alg`
            raise ApiError("unauthenticated", f"The token is refused: {str(error)[:200].rstrip('.')}.", "jwt") from None

    async def _key(self, key_id: object) -> jwt.PyJWK:
        def find() -> jwt.PyJWK | None:
            return next(
                (key for key in self._keys if key.key_id == key_id or (not key_id and len(self._keys) == 1)), None
            )

        if find() is None or time.monotonic() > self._fetched_at + _KEYS_LAST_SECONDS:
            async with self._one_fetch:
                if time.monotonic() > self._tried_at + _BETWEEN_FETCHES_SECONDS:
                    await self._fetch()
        if key := find():
            return key
        if self._tried_at > self._fetched_at:
            raise unavailable("The identity provider's keys cannot be fetched")
        raise jwt.InvalidTokenError("its key is not among the provider's")

    async def _fetch(self) -> None:
        """On a failure the keys at hand stay in use."""
        try:
            async with aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(_FETCH_SECONDS), raise_for_status=True
            ) as http:
                url = self._jwks_url
                if url is None:
                    async with http.get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration") as reply:
                        url = (await reply.json(content_type=None))["jwks_uri"]
                async with http.get(url) as reply:
                    keys = jwt.PyJWKSet.from_dict(await reply.json(content_type=None)).keys
        except (
            aiohttp.ClientError,
            OSError,
            jwt.PyJWTError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            log.warning("The identity provider's keys cannot be fetched", extra={"reason": type(error).__name__})
            self._tried_at = time.monotonic()
        else:
            self._keys = [key for key in keys if key.public_key_use in (None, "sig") and key.key_type != "oct"]
            self._tried_at = self._fetched_at = time.monotonic()
