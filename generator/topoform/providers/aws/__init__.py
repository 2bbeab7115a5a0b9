"""Amazon EC2: DescribeInstanceTopology, with DescribeInstances for names, addresses and tags."""

from topoform.providers.aws.live import fetch
from topoform.providers.aws.options import AwsOptions
from topoform.providers.aws.reader import detect, parse
from topoform.providers.base import Provider

PROVIDER = Provider(
    AwsOptions,
    parse,
    fetch,
    detect,
    recorded=frozenset({"regions", "instance_ids", "placement_groups", "filters", "tags", "name_from", "addresses"}),
)
