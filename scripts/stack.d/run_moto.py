"""Runs moto's server, with the one default of Glue's that Trino cannot do without.

Glue returns NumberOfBuckets in every storage descriptor. moto returns only what it
was given, and Trino then fails on its own Hive and Delta tables.
"""

from moto.glue.models import FakePartition, FakeTable
from moto.server import main


def with_bucket_count(as_dict):
    def wrapper(*args, **kwargs):
        entry = as_dict(*args, **kwargs)
        if "StorageDescriptor" in entry:
            entry["StorageDescriptor"].setdefault("NumberOfBuckets", 0)
        return entry

    return wrapper


FakeTable.as_dict = with_bucket_count(FakeTable.as_dict)
FakePartition.as_dict = with_bucket_count(FakePartition.as_dict)
main()
