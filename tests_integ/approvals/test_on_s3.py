import boto3

from strands.approvals import list_waiting
from tests.approvals.counter import Counter
from tests.approvals.office import effects
from tests.examples.processes import finish
from tests_integ.servers.s3 import Fault


def test_two_operators_on_a_bucket_cause_one_effect(counter, layout, s3):
    bucket = s3.new_bucket()
    remote, neighbour = Counter(f"s3://{bucket}/team"), Counter(f"s3://{bucket}/team-2")
    [name], [other] = remote.pause("one"), remote.pause("one-more")
    neighbour.pause("one-far")
    before = s3.contents(bucket)
    assert [item.id for item in remote.waiting()] == [name, other] and s3.contents(bucket) == before
    rivals = [remote.start("approve", name) for _ in range(2)]
    ends = [*map(finish, rivals)]
    assert (sorted(end.returncode for end in ends), effects()) == ([0, 4], [5]), [end.stderr for end in ends]
    assert [item.id for item in remote.waiting()] == [other]


def test_a_copy_of_a_prefix_is_refused_before_anything_runs(counter, layout, s3):
    remote, client = Counter(f"s3://{(bucket := s3.new_bucket())}/team"), boto3.client("s3")
    [name] = remote.pause("one")
    for key in s3.contents(bucket):
        data = client.get_object(Bucket=bucket, Key=key)["Body"].read()
        client.put_object(Bucket=bucket, Key=key.replace("team", "team-other", 1), Body=data)
    done = remote.run("approve", name, factory="elsewhere")
    assert (done.returncode, effects()) == (1, []) and "is a copy of" in done.stderr


def test_one_object_that_cannot_be_read_hides_no_other(counter, s3):
    remote = Counter(f"s3://{s3.new_bucket()}")
    remote.pause("one-locked")
    readable = remote.pause("one")
    s3.inject(Fault("GET", "one-locked", status=403, code="AccessDenied"))
    found = list_waiting(remote.store)
    assert ([item.id for item in found.items], [each.session_id for each in found.damaged]) == (
        readable,
        ["one-locked"],
    )


def test_a_slow_store_shows_progress_beside_clean_output(counter, s3):
    remote = Counter(f"s3://{s3.new_bucket()}")
    s3.inject(Fault("GET", delay=1.5))
    done = remote.run("list")
    assert done.stdout == "Nothing is waiting.\n" and "Reading the store" in done.stderr


def test_a_missing_bucket_is_an_error(s3):
    done = Counter("s3://no-such-bucket").run("list")
    assert done.returncode == 1 and "s3://no-such-bucket" in done.stderr
