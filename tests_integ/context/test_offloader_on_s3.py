import pytest

from strands.vended_plugins.context_offloader import S3Storage


async def test_content_comes_back_with_its_type_and_nothing_outside_the_prefix_is_read(s3):
    bucket = s3.new_bucket()
    s3.client.put_object(Bucket=bucket, Key="results-private/key", Body=b"secret")
    storage = S3Storage(bucket, prefix="/results/")
    reference = await storage.store("../call", b"\x89PNG", "image/png")

    assert reference.startswith(f"s3://{bucket}/results/")
    assert await storage.retrieve(reference) == (b"\x89PNG", "image/png")
    for other in (
        "results/missing",
        "results-private/key",
        f"s3://{bucket}/results-private/key",
        "s3://other/results/x",
    ):
        with pytest.raises(KeyError, match="not found"):
            await storage.retrieve(other)
