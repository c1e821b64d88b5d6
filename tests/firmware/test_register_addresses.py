"""Every register address in the Cortex-M firmware, against the makers' SVD files.

A register is a define named PERIPHERAL_REGISTER. The SVD file must have a register of that name at
that address. Any other number in the peripherals' address space fails, unless it is listed here.
"""

import functools
import re
from collections import defaultdict
from importlib.resources import files
from xml.etree import ElementTree

import pytest

from pagelink_tools.paths import firmware_dir

STM32 = ["STMicro/STM32F401xE.svd", "STMicro/STM32F411xx.svd", "STMicro/STM32F446x.svd"]
NRF51, NRF52 = "Nordic/nrf51.svd", "Nordic/nrf52.svd"
CORE = "Freescale/MK64F12.svd"  # Nordic and ST leave out most of Arm's own registers
ADDRESS = r"0x(?:[45][0-9A-F]{3}|E00[0-9A-F]|1000)[0-9A-F]{4}(?![0-9A-F])"
NAMED_OTHERWISE = {
    "CLOCK_START_CRYSTAL": "CLOCK_HFCLKSTART",
    "CLOCK_CRYSTAL_STARTED": "CLOCK_HFCLKSTARTED",
    "NVIC_ENABLE": "NVIC_ISER0",
    "NVIC_PEND": "NVIC_ISPR0",
    "NVIC_PRIORITY": "NVIC_IP0",
    "SYSTICK_VALUE": "SYSTICK_CVR",
    "RESET_CONTROL": "SCB_AIRCR",
}
PERIPHERALS_NAMED_OTHERWISE = {
    "P0": "GPIO",
    "ADC_Common": "ADC",
    "C_ADC": "ADC",
    "SystemControl": "SCB",
}
NOT_ADDRESSES = {"FASTEST", "KEY_1", "LOSSES_MARK", "NOTE_MARK"}
# The package has the nRF52832's file, and the nRF52840 has its registers in the same places.
ONLY_IN_THE_NRF52840 = {"APPROTECT_DISABLE": 0x40000558}
COMPILED_ONLY_FOR_THE_NRF51 = {"TWI_POWER"}


def plain(name):
    return re.sub(r"TASKS_|EVENTS_|[^A-Z0-9]", "", name.upper())


def registers_in(element, address=0, prefix=""):
    for child in element:
        if child.tag in ("register", "cluster"):
            for index in range(int(child.findtext("dim", "1"), 0)):
                name = prefix + child.findtext("name").replace("%s", str(index))
                step = int(child.findtext("dimIncrement", "0"), 0)
                at = address + int(child.findtext("addressOffset"), 0) + index * step
                yield from registers_in(child, at, name) if child.tag == "cluster" else [(name, at)]


@functools.cache
def addresses_by_name(svd):
    """A name may leave out the number of its peripheral, and the 0 of an array's first register."""
    root = ElementTree.fromstring((files("cmsis_svd") / "data" / svd).read_bytes())
    peripherals = {each.findtext("name"): each for each in root.iter("peripheral")}
    found = defaultdict(set)
    for name, peripheral in peripherals.items():
        registers = peripherals[peripheral.get("derivedFrom", name)].find("registers")
        base = int(peripheral.findtext("baseAddress"), 0)
        name = PERIPHERALS_NAMED_OTHERWISE.get(name, name)
        for register, address in registers_in([] if registers is None else registers, base):
            for owner in (name, name.rstrip("0123456789")):
                for known_as in (register, register.removesuffix("[0]").removeprefix(owner)):
                    found[plain(owner + known_as)].add(address)
    return found


def complaints(text, svds):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    for line in re.findall(f"^.*{ADDRESS}.*$", text, re.MULTILINE | re.IGNORECASE):
        define = re.fullmatch(rf"#define (\w+) ({ADDRESS})U?\s*", line)
        if define is None:
            if not line.startswith("#define GPIO(pin)"):  # which has a test of its own
                yield f"an address without a name: {line}"
            continue
        name, address = define[1], int(define[2], 16)
        if name in NOT_ADDRESSES or ONLY_IN_THE_NRF52840.get(name) == address:
            continue
        for svd in [CORE] if address >= 0xE0000000 else svds:
            if svd == NRF52 and name in COMPILED_ONLY_FOR_THE_NRF51:
                continue
            if address not in addresses_by_name(svd)[plain(NAMED_OTHERWISE.get(name, name))]:
                yield f"{svd} has no {name} at {address:#x}"


def svds_for(file):
    """The nRF52 compiles some of the nRF51's files. A file of no chip may use only the core."""
    nrf52 = "".join(each.read_text() for each in (firmware_dir() / "chips/nrf52").iterdir())
    if file.parent.name == "nrf51":
        return [NRF51, NRF52] if re.search(rf'(nrf51/|"){file.name}', nrf52) else [NRF51]
    return {"nrf52": [NRF52], "stm32f4": STM32}.get(file.parent.name, [CORE])


def test_every_address_is_the_makers():
    folders = ("boot", "chips", "drivers", "examples", "node", "ports", "runtimes")
    sources = [file for name in folders for file in (firmware_dir() / name).rglob("*.[chS]")]
    assert sum(len(re.findall(ADDRESS, file.read_text())) for file in sources) > 140
    assert [
        f"{file.parent.name}/{file.name}: {complaint}"
        for file in sources
        for complaint in complaints(file.read_text(), svds_for(file))
    ] == []


@pytest.mark.parametrize("svd", STM32)
def test_an_stm32s_ports_follow_each_other(svd):
    text = (firmware_dir() / "chips/stm32f4/stm32f4.h").read_text()
    first, step = re.search(r"GPIO\(pin\) \((\w+)U \+ (\w+)U \*", text).groups()
    offsets = re.findall(r"#define GPIO_(\w+) (0x\w+)U", text)
    assert len(offsets) >= 7
    for port in "ABCDEH":
        for name, offset in offsets:
            address = int(first, 16) + int(step, 16) * (ord(port) - ord("A")) + int(offset, 16)
            assert addresses_by_name(svd)[f"GPIO{port}{name}"] == {address}


@pytest.mark.parametrize(
    "line",
    [
        "#define UART_RXD 0x4000251CU",  # that is TXD
        "#define UART_NEW 0x40002518U",
        "#define UART_BASE 0x40002000U",
        "    REGISTER(0x40002518U) = 1;",
        "#define UART_RXD (0x40002000U + 0x518)",
    ],
)
def test_a_wrong_or_unchecked_address_fails(line):
    assert list(complaints("#define UART_RXD 0x40002518U", [NRF51])) == []
    assert len(list(complaints(line, [NRF51]))) == 1
