"""Opens the file store that the settings describe."""

from domain.core.settings import Settings
from storage.media.blobs import Blobs, FolderBlobs
from storage.media.scratch import Scratch


def blobs_of(settings: Settings) -> Blobs:
    if not settings.s3_url:
        return FolderBlobs(settings.data_dir.absolute() / "blobs")
    from storage.media.s3 import S3Blobs  # its library is large

    return S3Blobs(
        settings.s3_url,
        endpoint=settings.s3_endpoint,
        region=settings.s3_region,
        access_key_id=settings.s3_access_key,
        secret_access_key=settings.s3_secret_key,
    )


def scratch_of(settings: Settings) -> Scratch:
    return Scratch(settings.data_dir.absolute() / "scratch")
