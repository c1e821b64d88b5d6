-- A Wireshark dissector for pagelink frames (SPEC.md). It shows what is in the clear; to open sealed
-- frames with a key log, use `pagelink decode`.
--
--     tshark -X lua_script:pagelink.lua -r capture.pcap
--
-- It takes captures of link type USER0. For a UDP port, choose it with "Decode As".
local pagelink = Proto("pagelink", "pagelink")

local TYPES = {
    [0x01] = "HELLO", [0x02] = "OPEN", [0x03] = "STATE", [0x04] = "DESCRIBE", [0x05] = "READING",
    [0x06] = "READING_UNCONFIRMED", [0x07] = "HEARTBEAT", [0x08] = "RESULT", [0x09] = "ONE_WAY",
    [0x0A] = "ONE_WAY_FIRST", [0x0B] = "BATCH", [0x0C] = "PART", [0x0D] = "REOPEN", [0x0E] = "BOOT",
    [0x0F] = "CLOCK", [0x11] = "WELCOME", [0x12] = "ACK", [0x13] = "COMMAND", [0x14] = "POLL",
    [0x15] = "TIMED_COMMAND", [0x16] = "RESET", [0x17] = "CHALLENGE", [0x18] = "EXCHANGE",
    [0x19] = "EXCHANGE_REPLY", [0x1A] = "KEY_REQUEST", [0x1B] = "KEY_PART", [0x1C] = "FIRMWARE",
    [0x1D] = "UPDATE", [0x1E] = "OFFER", [0x1F] = "CHUNK",
}
local HELLO, ONE_WAY, ONE_WAY_FIRST, WELCOME = 0x01, 0x09, 0x0A, 0x11
local RESET, CHALLENGE, EVERY_NODE = 0x16, 0x17, "ffffffff"
local HEADER_BYTES, SHORTEST_FRAME, HANDSHAKE_BYTES, DOWN = 8, 20, 32, 0x800000

local fields = {
    version = ProtoField.uint8("pagelink.version", "Version", base.DEC, nil, 0xE0),
    type = ProtoField.uint8("pagelink.type", "Type", base.HEX, TYPES, 0x1F),
    node = ProtoField.uint32("pagelink.node", "Node id", base.HEX),
    down = ProtoField.bool("pagelink.down", "Direction", 24, { "down", "up" }, DOWN),
    sequence = ProtoField.uint24("pagelink.sequence", "Sequence number", base.DEC, nil, DOWN - 1),
    counter = ProtoField.uint32("pagelink.counter", "Persistent counter"),
    nonce = ProtoField.bytes("pagelink.nonce", "Nonce"),
    challenge = ProtoField.uint24("pagelink.challenge", "Challenge", base.DEC, nil, DOWN - 1),
    token = ProtoField.bytes("pagelink.token", "Reset token"),
    mac = ProtoField.bytes("pagelink.mac", "MAC"),
    ciphertext = ProtoField.bytes("pagelink.ciphertext", "Ciphertext"),
    refusal = ProtoField.bool("pagelink.refusal", "Stands for a refused reading"),
    tag = ProtoField.bytes("pagelink.tag", "Tag"),
}
pagelink.fields = fields

local malformed = ProtoExpert.new("pagelink.malformed", "Not a whole frame of version 1",
    expert.group.MALFORMED, expert.severity.ERROR)
pagelink.experts = { malformed }

-- A node's tag length is fixed when it is provisioned, and is not on the wire.
pagelink.prefs.short_tags = Pref.bool("Nodes use 12-byte tags", false)

local function add_handshake(tree, frame, kind)
    tree:add(fields.nonce, frame(HEADER_BYTES, 12))
    if kind == HELLO then
        tree:add(fields.counter, frame(HEADER_BYTES, 4))
        if frame(5, 3):uint() ~= 0 then
            tree:add(fields.challenge, frame(5, 3))
        end
    end
    tree:add(fields.mac, frame(HEADER_BYTES + 12, 12))
end

local function add_notice(tree, frame, kind)
    if frame:len() ~= SHORTEST_FRAME then
        tree:add_proto_expert_info(malformed)
    elseif kind == RESET then
        tree:add(fields.token, frame(HEADER_BYTES))
    else
        tree:add(fields.challenge, frame(5, 3))
    end
end

local function add_sealed(tree, frame, kind, packet)
    local sealed_bytes = frame:len() - HEADER_BYTES
    local tag_bytes = (pagelink.prefs.short_tags or sealed_bytes < 16) and 12 or 16
    if sealed_bytes > tag_bytes then
        tree:add(fields.ciphertext, frame(HEADER_BYTES, sealed_bytes - tag_bytes))
    elseif kind == ONE_WAY or kind == ONE_WAY_FIRST then
        tree:add(fields.refusal, true):set_generated()
        packet.cols.info:append(", a refused reading")
    end
    tree:add(fields.tag, frame(frame:len() - tag_bytes))
end

function pagelink.dissector(frame, packet, root)
    packet.cols.protocol = "pagelink"
    local tree = root:add(pagelink, frame())
    if frame:len() < SHORTEST_FRAME or frame(0, 1):bitfield(0, 3) ~= 1 then
        packet.cols.info = "malformed"
        tree:add_proto_expert_info(malformed)
        return
    end
    local kind, number = frame(0, 1):bitfield(3, 5), frame(5, 3):uint()
    tree:add(fields.version, frame(0, 1))
    tree:add(fields.type, frame(0, 1))
    tree:add(fields.node, frame(1, 4))
    tree:add(fields.down, frame(5, 3))
    tree:add(fields.sequence, frame(5, 3))

    local node = frame(1, 4):bytes():tohex(true)
    node = node == EVERY_NODE and "every node" or node
    packet.cols.src = number >= DOWN and "gateway" or node
    packet.cols.dst = number >= DOWN and node or "gateway"
    packet.cols.info = string.format("%s %d", TYPES[kind] or "unknown type", number % DOWN)

    if kind == RESET or kind == CHALLENGE then
        add_notice(tree, frame, kind)
    elseif kind ~= HELLO and kind ~= WELCOME then
        add_sealed(tree, frame, kind, packet)
    elseif frame:len() == HANDSHAKE_BYTES then
        add_handshake(tree, frame, kind)
    else
        tree:add_proto_expert_info(malformed)
    end
end

DissectorTable.get("wtap_encap"):add((wtap_encaps or wtap).USER0, pagelink)
DissectorTable.get("udp.port"):add_for_decode_as(pagelink)
