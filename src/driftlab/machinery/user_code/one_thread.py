"""Machine code whose arrays never reach another thread.

numba counts the references to an array with atomic instructions, on which a generator would spend a third of its time.
"""

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary

#: What numba's functions of these names do, without the locks. The count is the first word of what they get.
PLAIN_COUNTING = """
declare void @NRT_MemInfo_call_dtor(i8*)

define internal i64 @recount(i8* %memory, i64 %change) alwaysinline {
    %constant = icmp eq i8* %memory, null
    br i1 %constant, label %uncounted, label %counted
counted:
    %count = bitcast i8* %memory to i64*
    %before = load i64, i64* %count
    %after = add i64 %before, %change
    store i64 %after, i64* %count
    ret i64 %after
uncounted:
    ret i64 1
}

define void @NRT_incref(i8* %memory) alwaysinline {
    call i64 @recount(i8* %memory, i64 1)
    ret void
}

define void @NRT_decref(i8* %memory) alwaysinline {
    %left = call i64 @recount(i8* %memory, i64 -1)
    %unused = icmp eq i64 %left, 0
    br i1 %unused, label %free, label %done
free:
    call void @NRT_MemInfo_call_dtor(i8* %memory)
    ret void
done:
    ret void
}
"""


class OneThread(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """All that is linked in becomes its own, so that no other code gets this counting."""
        module = self._final_module
        linked = [one.name for one in module.functions if one.linkage == binding.Linkage.linkonce_odr]
        module.link_in(binding.parse_assembly(PLAIN_COUNTING))
        for name in {*linked, "NRT_incref", "NRT_decref"}:
            function = module.get_function(name)
            # LLVM's loader would bind later code to a function of the same name, even to a private one.
            function.name, function.linkage = f"one thread {name}", "private"
        super()._optimize_final_module()
