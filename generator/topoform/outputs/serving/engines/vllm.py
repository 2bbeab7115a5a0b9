"""vLLM, which moves the KV cache with NIXL."""

import json
from collections.abc import Iterator
from typing import Any

from topoform.model.errors import Problem
from topoform.outputs.serving.engines.base import GROUP_FLAGS, POD_IP, Engine, Flags, Launch, Router, above_one
from topoform.outputs.serving.workload import RoleSpec, Workload


def _launch(workload: Workload, role: RoleSpec, transport: str) -> Launch:
    config = role.config
    transfer: dict[str, Any] = {
        "kv_connector": "NixlConnector",
        "kv_role": "kv_producer" if role.name == "prefill" else "kv_consumer",
    }
    if transport == "efa":
        transfer["kv_connector_extra_config"] = {"backends": ["LIBFABRIC"]}
    flags: Flags = {
        "--host": "0.0.0.0",
        "--port": ENGINE.port,
        "--tensor-parallel-size": role.tensor_parallel,
        "--pipeline-parallel-size": above_one(config.pipeline_parallel),
        "--data-parallel-size": above_one(config.data_parallel),
        "--enable-expert-parallel": config.expert_parallel,
        "--kv-transfer-config": json.dumps(transfer, separators=(",", ":")),
        "--enable-cumem-allocator": transport == "nvlink",
    }
    if config.nodes > 1:
        flags |= GROUP_FLAGS | {"--master-addr": "$(LWS_LEADER_ADDRESS)"}
    env: dict[str, Any] = {ENGINE.address_variable: POD_IP}
    if transport == "nvlink":
        env["UCX_CUDA_IPC_ENABLE_MNNVL"] = "y"
    worker_args = ("--headless",) if config.nodes > 1 else ()
    return Launch(["vllm", "serve"], [workload.config.model], flags, env, worker_args=worker_args)


def _role_problems(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    if role.config.attention_data_parallel > 1:
        hint = "for vLLM use dataParallel with expertParallel"
        yield Problem("attentionDataParallel is SGLang's", hint, workload.key(role.name))
    if role.config.nodes > 1 and role.flag("--data-parallel-backend") == "ray":
        message = "vLLM refuses the Ray data-parallel backend on several nodes"
        yield Problem(message, "remove the flag", workload.args_key(role))
    variable = "PYTORCH_CUDA_ALLOC_CONF"
    cumem = role.flag("--enable-cumem-allocator") is not None or workload.config.transport == "nvlink"
    if "expandable_segments:True" in str(role.env.get(variable)) and not cumem:
        message = f"{variable} has expandable segments, which NIXL refuses"
        yield Problem(message, "add --enable-cumem-allocator to args", workload.env_key(role, variable))


def _transfer_problems(workload: Workload) -> Iterator[Problem]:
    small, large = sorted(role.tensor_parallel for role in workload.roles)
    if large % small:
        message = f"the roles' tensor parallel sizes are {small} and {large}, and vLLM needs one to divide the other"
        yield Problem(message, "change a role's gpus or tensorParallel", workload.key())
    if workload.config.decode.pipeline_parallel > 1:
        key = workload.key("decode", "pipelineParallel")
        yield Problem("vLLM refuses pipeline parallelism on decode", "use tensorParallel", key)


ENGINE: Engine = Engine(
    default_version="0.35.0",
    repository="vllm/vllm-openai",
    port=8000,
    router=Router(
        image="vllm/vllm-router:v0.1.17",
        command=("python3", "-m", "vllm_router.launch_router"),
        mode_flag="--vllm-pd-disaggregation",
    ),
    address_variable="VLLM_NIXL_SIDE_CHANNEL_HOST",
    same_on_both_roles=("--dtype", "--kv-cache-dtype", "--attention-backend", "--speculative-config"),
    launch=_launch,
    role_problems=_role_problems,
    transfer_problems=_transfer_problems,
)
