"""SGLang, which moves the KV cache with Mooncake or NIXL. Version 1.0 respelled some flags."""

from collections.abc import Iterator

from topoform.model.codes import Code
from topoform.model.errors import Problem
from topoform.model.finding import Finding
from topoform.outputs.serving.engines.base import GROUP_FLAGS, POD_IP, Engine, Flags, Launch, Router, above_one
from topoform.outputs.serving.workload import RoleSpec, Workload

_BOOTSTRAP_PORT = 8998
_TRANSPORT_ENV = {
    "efa": {"SGLANG_DISAGGREGATION_NIXL_BACKEND": "LIBFABRIC"},
    "nvlink": {
        "SGLANG_MOONCAKE_CUSTOM_MEM_POOL": "NVLINK",
        "MC_FORCE_MNNVL": "True",
        "NCCL_MNNVL_ENABLE": "1",
        "NCCL_CUMEM_ENABLE": "1",
    },
}


def _launch(workload: Workload, role: RoleSpec, transport: str) -> Launch:
    config, prefill, modern = role.config, role.name == "prefill", workload.major >= 1
    attention = above_one(config.attention_data_parallel)
    backends = {"efa": "nixl", "tcp": "mooncake_tcp" if modern else "nixl"}
    flags: Flags = {
        "--model-path": workload.config.model,
        "--host": "0.0.0.0",
        "--port": ENGINE.port,
        "--tp-size": role.tensor_parallel,
        "--pp-size": above_one(config.pipeline_parallel),
        "--dp-size": above_one(config.data_parallel) or (None if modern else attention),
        "--attn-dp-size": attention if modern else None,
        "--enable-dp-attention": bool(attention and not modern),
        "--ep-size": role.tensor_parallel if config.expert_parallel else None,
        "--disaggregation-mode": role.name,
        "--disaggregation-transfer-backend": backends.get(transport, "mooncake"),
        "--disaggregation-bootstrap-port": _BOOTSTRAP_PORT if prefill else None,
    }
    if config.nodes > 1:
        flags |= GROUP_FLAGS | {"--dist-init-addr": "$(LWS_LEADER_ADDRESS):20000"}
    env = {ENGINE.address_variable: POD_IP, **_TRANSPORT_ENV.get(transport, {})}
    annotations = {"sglang.ai/bootstrap-port": str(_BOOTSTRAP_PORT)} if prefill else {}
    return Launch(["python3", "-m", "sglang.launch_server"], [], flags, env, annotations)


def _role_problems(workload: Workload, role: RoleSpec) -> Iterator[Problem]:
    config, key = role.config, workload.key(role.name)
    if config.data_parallel > 1 and (config.nodes > 1 or config.attention_data_parallel > 1):
        yield Problem("SGLang's dataParallel needs one node and no attentionDataParallel", "use more replicas", key)
    elif role.tensor_parallel % config.attention_data_parallel:
        message = f"attentionDataParallel does not divide the tensor parallel size {role.tensor_parallel}"
        yield Problem(message, "choose a divisor", key)
    if workload.major >= 1 and role.flag("--disable-cuda-graph") is not None:
        hint = "remove it, or set an older `version`"
        yield Problem("SGLang 1.0 removed --disable-cuda-graph", hint, workload.args_key(role))


def _transfer_problems(workload: Workload) -> Iterator[Problem]:
    if workload.config.decode.pipeline_parallel not in (1, workload.config.prefill.pipeline_parallel):
        key = workload.key("decode", "pipelineParallel")
        yield Problem("SGLang needs decode's pipelineParallel to be 1 or prefill's", "change one", key)


def _findings(workload: Workload) -> Iterator[Finding]:
    prefill, decode = workload.roles
    if prefill.tensor_parallel != decode.tensor_parallel:
        message = f"{workload.name}: unequal tensor parallel sizes slow SGLang's KV transfer, except for MLA models"
        yield Finding(Code.UNEQUAL_TP, message, severity="note")


ENGINE: Engine = Engine(
    default_version="1.0.1",
    repository="lmsysorg/sglang",
    port=30000,
    router=Router(
        image="lmsysorg/sgl-model-gateway:v0.3.2",
        command=("python3", "-m", "sglang_router.launch_router"),
        mode_flag="--pd-disaggregation",
    ),
    address_variable="SGLANG_HOST_IP",
    same_on_both_roles=("--page-size", "--kv-cache-dtype", "--disaggregation-transfer-backend"),
    launch=_launch,
    role_problems=_role_problems,
    transfer_problems=_transfer_problems,
    findings=_findings,
)
