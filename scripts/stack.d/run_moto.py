"""Runs moto's server, with the parts of Glue that Trino cannot do without.

Glue always returns NumberOfBuckets and UnprocessedKeys, keeps column statistics, and
lists partitions by segment. moto does none of these, and Trino then fails on its own
Hive and Delta tables.
"""

import json

from moto.core.responses import ActionResult
from moto.glue.models import FakePartition, FakeTable
from moto.glue.responses import GlueResponse
from moto.server import main


def with_bucket_count(as_dict):
    def wrapper(*args, **kwargs):
        entry = as_dict(*args, **kwargs)
        if "StorageDescriptor" in entry:
            entry["StorageDescriptor"].setdefault("NumberOfBuckets", 0)
        return entry

    return wrapper


def get_partitions(response):
    request = response.parameters
    expression = request.get("Expression") or None
    found = response.glue_backend.get_partitions(request["DatabaseName"], request["TableName"], expression)
    segment = request.get("Segment", {"SegmentNumber": 0, "TotalSegments": 1})
    found = found[segment["SegmentNumber"] :: segment["TotalSegments"]]
    return ActionResult({"Partitions": [partition.as_dict() for partition in found]})


def batch_get_partition(response):
    request = response.parameters
    found = response.glue_backend.batch_get_partition(
        request["DatabaseName"], request["TableName"], request["PartitionsToGet"]
    )
    return ActionResult({"Partitions": found, "UnprocessedKeys": []})


def statistics(response):
    """Returns the statistics, by column, of the table or partition that a request names."""
    request = response.parameters
    table = response.glue_backend.get_table(request["DatabaseName"], request["TableName"])
    by_partition = vars(table).setdefault("column_statistics", {})
    return by_partition.setdefault(tuple(request.get("PartitionValues", ())), {})


def get_statistics(response):
    kept = statistics(response)
    found = [kept[name] for name in response.parameters["ColumnNames"] if name in kept]
    return json.dumps({"ColumnStatisticsList": found, "Errors": []})


def update_statistics(response):
    statistics(response).update({s["ColumnName"]: s for s in response.parameters["ColumnStatisticsList"]})
    return json.dumps({"Errors": []})


def delete_statistics(response):
    statistics(response).pop(response.parameters["ColumnName"], None)
    return "{}"


FakeTable.as_dict = with_bucket_count(FakeTable.as_dict)
FakePartition.as_dict = with_bucket_count(FakePartition.as_dict)
GlueResponse.get_partitions = get_partitions
GlueResponse.batch_get_partition = batch_get_partition
for owner in "table", "partition":
    setattr(GlueResponse, f"get_column_statistics_for_{owner}", get_statistics)
    setattr(GlueResponse, f"update_column_statistics_for_{owner}", update_statistics)
    setattr(GlueResponse, f"delete_column_statistics_for_{owner}", delete_statistics)
main()
