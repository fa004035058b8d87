"""Checks the JWTs of an app's back end or OIDC provider."""

import asyncio
import logging
import time
from typing import Any

import aiohttp
import jwt
import msgspec

from domain.core import clock
from domain.core.errors import ApiError, unavailable
from domain.core.settings import Settings
from domain.identity.token_exchange import token_claims

log = logging.getLogger(__name__)

_WITH_A_SECRET = ["HS256", "HS384", "HS512"]
_WITH_A_KEY = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_LEEWAY_SECONDS = 30
_KEYS_LAST_SECONDS = 600
_KEYS_SERVE_SECONDS = 86400  # while no new ones can be had: the provider may have withdrawn one
_BETWEEN_FETCHES_SECONDS = 2  # so that made-up key ids cannot make this hammer the provider
_FETCH_SECONDS = 5


class _Times(msgspec.Struct):
    exp: float
    nbf: float = 0
    iat: float = 0


def _require_current(claims: dict[str, Any]) -> None:
    """PyJWT would ask this machine's clock."""
    times, now = msgspec.convert(claims, _Times, strict=False), clock.now().timestamp()
    if not times.exp > now - _LEEWAY_SECONDS:
        raise jwt.InvalidTokenError("it has expired")
    if not (times.nbf <= now + _LEEWAY_SECONDS and times.iat <= now + _LEEWAY_SECONDS):
        raise jwt.InvalidTokenError("it is not yet valid")


def _require_a_sign_in(claims: dict[str, Any]) -> None:
    """Providers sign other things with the same keys, for the same audience."""
    if "events" in claims:
        raise jwt.InvalidTokenError("it tells of `events`, such as a logout, and signs nobody in")
    if claims.get("sts") == "pending":  # Clerk's own libraries take this as signed out
        raise jwt.InvalidTokenError("its session is still pending")
    if claims["sub"] == claims.get("client_id") or claims.get("gty") == "client-credentials":
        raise jwt.InvalidTokenError("it stands for a client, not a person")


class JwtVerifier:
    def __init__(self, settings: Settings) -> None:
        """With neither a secret nor a URL, the keys are found by OIDC discovery at the issuer."""
        self._issuer = settings.jwt_issuer or ""
        self._audience = settings.jwt_audience
        self._secret = settings.jwt_secret
        self._jwks_url = settings.jwt_jwks_url
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -float("inf")
        self._one_fetch = asyncio.Lock()

    @token_claims.handler
    async def claims(self, token: str) -> dict[str, Any]:
        try:
            key = self._secret or (await self._key(jwt.get_unverified_header(token).get("kid"))).key
            # Clerk's session tokens and Cognito's access tokens name only the app that they were given to.
            has_audience = "aud" in jwt.decode(token, options={"verify_signature": False})
            claims = jwt.decode(
                token,
                key,
                _WITH_A_SECRET if self._secret else _WITH_A_KEY,
                audience=self._audience,
                issuer=self._issuer,
                options={
                    "require": ["exp", "sub", "iss"],
                    "verify_aud": has_audience,
                    "verify_sub": False,
                    "verify_exp": False,
                    "verify_nbf": False,
                    "verify_iat": False,
                },
            )
            if not has_audience and self._audience not in (claims.get("azp"), claims.get("client_id")):
                raise jwt.InvalidTokenError("it has no `aud`, and no `azp` or `client_id` that is HUBBUB_JWT_AUDIENCE")
            _require_current(claims)
            _require_a_sign_in(claims)
        except (jwt.PyJWTError, TypeError, ValueError) as error:  # the last two: a key of another kind than its `alg`
            raise ApiError("unauthenticated", f"The token is refused: {str(error)[:200].rstrip('.')}.", "jwt") from None
        return claims

    async def _key(self, key_id: object) -> jwt.PyJWK:
        def find() -> jwt.PyJWK | None:
            return next(
                (key for key in self._keys if key.key_id == key_id or (not key_id and len(self._keys) == 1)), None
            )

        if find() is None or time.monotonic() > self._fetched_at + _KEYS_LAST_SECONDS:
            async with self._one_fetch:
                if time.monotonic() > self._tried_at + _BETWEEN_FETCHES_SECONDS:
                    await self._fetch()
        if (key := find()) and time.monotonic() < self._fetched_at + _KEYS_SERVE_SECONDS:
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
                    listed = (await reply.json(content_type=None))["keys"]
            keys = [] if listed == [] else jwt.PyJWKSet(listed).keys  # PyJWT takes withdrawing them all for a fault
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
