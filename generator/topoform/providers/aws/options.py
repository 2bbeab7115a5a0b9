"""What cluster.yaml may say about an AWS source."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from topoform.formats.settings import SettingError
from topoform.providers.common.options import CloudOptions, Places, Url, Words

FilterName = Literal["availability-zone", "instance-type", "zone-id"]


def _name_source(value: str) -> str:
    if value not in ("hostname", "privateDnsName") and not (value.startswith("tag:") and value != "tag:"):
        raise SettingError(f"{value!r} is no source of names", "write tag:KEY, privateDnsName or hostname")
    return value


class AwsOptions(CloudOptions):
    regions: Places = Field((), description="The regions to ask. The default is the SDK's configured region.")
    placement_groups: Words = Field((), max_length=100, description="Keep only instances in these placement groups.")
    filters: dict[FilterName, Words] = Field({}, description="Keep only instances that match; * and ? are wildcards.")
    tags: dict[str, Words] = Field({}, description="Keep only instances with these tags; * and ? are wildcards.")
    name_from: Annotated[str, AfterValidator(_name_source)] | None = Field(
        None, description="Where node names come from: tag:KEY, privateDnsName, or hostname (its first label)."
    )
    addresses: bool = Field(False, description="Look up private addresses, to join with Slurm's node list.")
    profile: str | None = Field(None, description="A profile of the AWS configuration files.")
    endpoint: Url | None = Field(None, description="The URL of the EC2 API, if not the region's own.")

    @property
    def needs_details(self) -> bool:
        return bool(self.tags or self.name_from or self.addresses)
