"""codecs.md: Outcome and Regional."""

import struct
from functools import cache

from chess import square_file as file
from chess import square_rank as rank

from second_reader.common import Decoder, require
from second_reader.container import Stream
from second_reader.network import Network


def fold(a: int, b: int) -> int:
    high, low = divmod(a * b, 2**64)
    return high ^ low


def word(ribbon: bytes, seed: int, cell: int) -> int:
    mask = fold((256 * cell + seed) ^ 0x243F6A8885A308D3, 0x9E3779B97F4A7C15)
    key = fold(mask, 0x6A09E667F3BCC909) + 2**64 * fold(mask, 0xBB67AE8584CAA73B)
    start = (fold(mask, 0xB7E151628AED2A6B) // 2**32) * (len(ribbon) - 23) // 2**32
    window = int.from_bytes(ribbon[start : start + 24], "little")
    product = 0
    for k in range(128):
        if (key >> k) % 2 == 1:
            product ^= window << k
    return mask ^ ((product >> 128) % 2**64)


def outcome_codec(stream: Stream) -> Decoder:
    net = Network(stream.model, len(stream.order))
    entries = stream.model[net.size :]
    require(net.context_rows == 1 and len(entries) == 4 * stream.own_pages, "K9")
    return ranked_by(net, entries, stream)


def ranked_by(net: Network, entries: bytes, stream: Stream) -> Decoder:
    def number(cell: int, s: list[int]) -> int:
        page = stream.find_page(cell)
        split, filter_seed, correction_seed = struct.unpack_from("<HBB", entries, 4 * page)
        require(split <= 4044, "K10")
        data = stream.payload(page)
        filter_word = word(data[: split + 24], filter_seed, cell)
        correction_word = word(data[split + 24 :], correction_seed, cell)
        score = net.scores(net.position_rows(s), [0])
        choices = sorted(range(5), key=lambda v: (score[v], v), reverse=True)
        for place in range(4):
            margin = min((score[choices[place]] - score[choices[place + 1]]) // 64, 15)
            if filter_word % 2**margin != 0 or (correction_word >> place) % 2 == 0:
                return choices[place]
            filter_word >>= margin
        return choices[4]

    return number


def regional_codec(stream: Stream) -> Decoder:
    require(stream.order[0] in "Pp", "K15")
    share, surplus = divmod(len(stream.model) - 4 * stream.own_pages, 24)
    require(share > 0 and surplus == 0, "K16")
    lead = stream.order.count(stream.order[0]) - 1

    @cache
    def decoder(region: int) -> Decoder:
        net = Network(stream.model[share * region :][:share], len(stream.order) - 1)
        require((net.context_rows, net.size) == (1, share), "K17")
        return ranked_by(net, stream.model[24 * share :], stream)

    def number(cell: int, s: list[int]) -> int:
        return decoder(6 * file(s[lead]) + rank(s[lead]) - 1)(cell, s[:lead] + s[lead + 1 :])

    return number
