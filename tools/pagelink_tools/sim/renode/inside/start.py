"""What Renode runs first, in its IronPython 2.7. However that ends, Renode ends with it."""

import sys

import clr

for assembly in ("System.Collections", "System.Diagnostics.Process", "System.Linq"):
    clr.AddReference(assembly)

from Microsoft.Win32.SafeHandles import SafeFileHandle
from System import Console, Environment, IntPtr
from System.Diagnostics import Process
from System.IO import Directory, FileAccess, FileStream
from System.Threading import Thread, ThreadStart


def failure():
    _, error, trace = sys.exc_info()
    while trace.tb_next:
        trace = trace.tb_next
    place = trace.tb_frame.f_code.co_filename + ":" + str(trace.tb_lineno)
    return place + ": " + " ".join(str(error).split())


def end():
    try:
        Directory.Delete(Environment.GetEnvironmentVariable("TMPDIR"), True)
    finally:
        Process.GetCurrentProcess().Kill()  # an orderly exit takes seconds


def pipe(variable, access):
    descriptor = IntPtr(int(Environment.GetEnvironmentVariable(variable)))
    return FileStream(SafeFileHandle(descriptor, True), access)


def end_with_the_owner():
    pipe("PAGELINK_LIFELINE", FileAccess.Read).ReadByte()
    end()


try:
    Thread(ThreadStart(end_with_the_owner)).Start()
    for part in ("models.py", "resets.py", "flash.py", "spurious.py", "agent.py"):
        execfile(part)
except Exception:
    Console.Error.WriteLine(failure())
finally:
    end()
