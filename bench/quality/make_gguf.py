"""Converts SmolLM2-360M-Instruct to GGUF, for the opt-in test against llama.cpp's server.

Needs the `gguf` package. Usage: python -m bench.quality.make_gguf OUT.gguf
"""

import sys

import gguf
import ml_dtypes  # noqa: F401  # teaches NumPy the weights' bfloat16
import numpy as np
from safetensors.numpy import load_file

from memgrpc.models.files import ModelFiles


def main() -> None:
    files = ModelFiles("HuggingFaceTB/SmolLM2-360M-Instruct")
    config, tokenizer = files.config("config.json"), files.config("tokenizer.json")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(sys.argv[1], "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    out.add_token_types([kinds[number in special] for number in range(len(vocabulary))])
    out.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(files.config("tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(files.require("model.safetensors")).items():
        weights, kind = stored.astype(np.float32), None
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs rotary halves differently
            weights = (
                weights.reshape(count, 2, -1, weights.shape[1])
                .swapaxes(1, 2)
                .reshape(weights.shape)
            )
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weights = gguf.quants.quantize(weights, kind)
        out.add_tensor(names.get_name(name, (".weight",)), weights, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()
