"""How vLLM and SGLang are started, for each role and transport."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from topoform.outputs.serving.workload import RoleSpec, Workload

_POD_IP = {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
_GROUP = {"--nnodes": "$(LWS_GROUP_SIZE)", "--node-rank": "$(LWS_WORKER_INDEX)"}
_BOOTSTRAP_PORT = 8998
PORTS = {"vllm": 8000, "sglang": 30000}


@dataclass(frozen=True)
class Launch:
    """A flag whose value is True stands alone, and one whose value is None or False is left out."""

    command: list[str]
    operands: list[str]
    flags: dict[str, str | int | None]
    env: Mapping[str, Any]
    annotations: Mapping[str, str] = field(default_factory=dict)
    worker_args: tuple[str, ...] = ()
    """What the other pods of a group add. If there are any, those pods serve no HTTP."""

    def args(self, role: RoleSpec) -> list[str]:
        """The user's arguments come last, and replace any of ours that they repeat."""
        ours = {flag: value for flag, value in self.flags.items() if value and role.flag(flag) is None}
        words = [word for flag, value in ours.items() for word in ([flag] if value is True else [flag, str(value)])]
        return [*self.operands, *words, *role.args]


def launch(workload: Workload, role: RoleSpec, transport: str) -> Launch:
    return (_vllm if workload.config.engine == "vllm" else _sglang)(workload, role, transport)


def _vllm(workload: Workload, role: RoleSpec, transport: str) -> Launch:
    config, spread = role.config, role.config.nodes > 1
    transfer: dict[str, Any] = {
        "kv_connector": "NixlConnector",
        "kv_role": "kv_producer" if role.name == "prefill" else "kv_consumer",
    }
    if transport == "efa":
        transfer["kv_connector_extra_config"] = {"backends": ["LIBFABRIC"]}
    flags: dict[str, str | int | None] = {
        "--host": "0.0.0.0",
        "--port": PORTS["vllm"],
        "--tensor-parallel-size": role.tensor_parallel,
        "--pipeline-parallel-size": _above_one(config.pipeline_parallel),
        "--data-parallel-size": _above_one(config.data_parallel),
        "--enable-expert-parallel": config.expert_parallel,
        "--kv-transfer-config": json.dumps(transfer, separators=(",", ":")),
        "--enable-cumem-allocator": transport == "nvlink",
        **(_GROUP | {"--master-addr": "$(LWS_LEADER_ADDRESS)"} if spread else {}),
    }
    env = {
        "VLLM_NIXL_SIDE_CHANNEL_HOST": _POD_IP,
        **({"UCX_CUDA_IPC_ENABLE_MNNVL": "y"} if transport == "nvlink" else {}),
    }
    return Launch(["vllm", "serve"], [workload.config.model], flags, env, worker_args=("--headless",) if spread else ())


def _sglang(workload: Workload, role: RoleSpec, transport: str) -> Launch:
    config, prefill, modern = role.config, role.name == "prefill", workload.major >= 1
    attention = _above_one(config.attention_data_parallel)
    flags: dict[str, str | int | None] = {
        "--model-path": workload.config.model,
        "--host": "0.0.0.0",
        "--port": PORTS["sglang"],
        "--tp-size": role.tensor_parallel,
        "--pp-size": _above_one(config.pipeline_parallel),
        "--dp-size": _above_one(config.data_parallel) or (None if modern else attention),
        "--attn-dp-size": attention if modern else None,
        "--enable-dp-attention": bool(attention and not modern),
        "--ep-size": role.tensor_parallel if config.expert_parallel else None,
        "--disaggregation-mode": role.name,
        "--disaggregation-transfer-backend": {"efa": "nixl", "tcp": "mooncake_tcp" if modern else "nixl"}.get(
            transport, "mooncake"
        ),
        "--disaggregation-bootstrap-port": _BOOTSTRAP_PORT if prefill else None,
        **(_GROUP | {"--dist-init-addr": "$(LWS_LEADER_ADDRESS):20000"} if config.nodes > 1 else {}),
    }
    env = {"SGLANG_HOST_IP": _POD_IP, **_SGLANG_ENV.get(transport, {})}
    annotations = {"sglang.ai/bootstrap-port": str(_BOOTSTRAP_PORT)} if prefill else {}
    return Launch(["python3", "-m", "sglang.launch_server"], [], flags, env, annotations)


_SGLANG_ENV = {
    "efa": {"SGLANG_DISAGGREGATION_NIXL_BACKEND": "LIBFABRIC"},
    "nvlink": {
        "SGLANG_MOONCAKE_CUSTOM_MEM_POOL": "NVLINK",
        "MC_FORCE_MNNVL": "True",
        "NCCL_MNNVL_ENABLE": "1",
        "NCCL_CUMEM_ENABLE": "1",
    },
}


def _above_one(size: int) -> int | None:
    return size if size > 1 else None
