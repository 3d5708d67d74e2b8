"""How a request is put to a server. It is learned from refusals, as a gateway hides the vendor."""

import re
from dataclasses import dataclass, replace

_TOO_LONG = re.compile(
    r"context[ _]?(?:length|window|size|limit)|too long|too many tokens|token count|max_model_len"
)


@dataclass(frozen=True)
class Dialect:
    cap: str = "max_tokens"
    """The field that limits the reply, if any. Ollama passes over the newer name in silence."""
    blank_reasoning: bool = False
    """DeepSeek wants `reasoning_content` on earlier answers too, which we don't keep."""
    plain_schemas: bool = False
    """Gemini knows only a part of JSON Schema."""
    reasons_with_tools: bool = True
    """From gpt-5.6 on, Chat Completions takes tools only with reasoning off."""
    tools: bool = True
    images: bool = True

    def after(self, refusal: str, has_tools: bool, has_images: bool) -> "Dialect | None":
        """Returns what to try after a refusal: each step once, and first those that lose least."""
        has_tools, has_images = has_tools and self.tools, has_images and self.images
        if is_too_long(refusal):
            # Some servers count the cap as part of the context.
            if self.cap:
                return replace(self, cap="")
        elif self.cap and self.cap in refusal:
            is_renamed = self.cap == "max_tokens" and "max_completion_tokens" in refusal
            return replace(self, cap="max_completion_tokens" if is_renamed else "")
        elif "reasoning_content" in refusal and not self.blank_reasoning:
            return replace(self, blank_reasoning=True)
        elif has_tools and self.reasons_with_tools and "reasoning_effort" in refusal:
            return replace(self, reasons_with_tools=False)
        elif has_tools and not self.plain_schemas and re.search(r"schema|\.parameters", refusal):
            return replace(self, plain_schemas=True)
        if has_images and not (has_tools and re.search("tool|function", refusal)):
            return replace(self, images=False)
        return replace(self, tools=False) if has_tools else None


def refusal_in(error: Exception) -> str:
    """Returns the server's words in lower case, if it was the request that it objected to."""
    status, words = getattr(error, "status_code", 0), str(error).lower()
    names_a_part = status in (404, 500, 501) and re.search("tool|function|image", words)
    return words if status in (400, 413, 415, 422) or names_a_part else ""


def is_too_long(refusal: str) -> bool:
    return bool(_TOO_LONG.search(refusal))


def knows_no_tools(refusal: str) -> bool:
    """Whether the server takes no tools at all, rather than objecting to one request's."""
    is_general = re.search("support|--enable|--jinja", refusal) and "schema" not in refusal
    return bool(is_general and re.search("tool|function", refusal)) and not is_too_long(refusal)
