"""What cluster.yaml may say about an Oracle Cloud source."""

from typing import Literal

from pydantic import Field

from topoform.providers.common.options import CloudOptions, Places, Url, Words


class OciOptions(CloudOptions):
    regions: Places = Field((), description="The regions to ask. The default is that of the credentials.")
    compartment: str | None = Field(None, description="The OCID of the hosts' compartment; by default the tenancy.")
    subtree: bool = Field(False, description="Include hosts in child compartments.")
    api: Literal["computeHosts", "capacityTopology"] = Field(
        "computeHosts", description="The listing to use. A capacity topology gives no NVLink domains."
    )
    racks: bool = Field(True, description="Make racks sub-domains. This costs a request a host in an NVLink domain.")
    names_from: Words = Field((), description="Compartments whose instances' display names are the node names.")
    auth: Literal["config", "instancePrincipal"] = Field("config", description="How to sign requests.")
    config_file: str | None = Field(None, description="The OCI configuration file. The default is the SDK's.")
    profile: str = Field("DEFAULT", description="The profile in that file.")
    endpoint: Url | None = Field(None, description="The URL of the Core Services API, if not the region's own.")
