import platform

import psutil
import pytest


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc reserves an arena for each thread")
def test_a_nodes_threads_reserve_none_of_a_capped_address_space(start_node):
    maps = psutil.Process(start_node("--model", "scheduling").process.pid).memory_maps(grouped=False)
    assert [area for area in maps if area.path == "[anon]" and area.perms == "---p" and area.size > 1 << 25] == []
