meta:
  id: endbase_table
  title: Endbase chess endgame table, version 1
  file-extension: ebt
  xref:
    mime: application/vnd.endbase.table
  license: MIT
  ks-version: "0.10"
  endian: le
doc: |
  The container that format.md defines: pages, header, guides and statistics. Where the two
  differ, format.md holds. This description neither computes checksums nor decodes cells.

  An extent may span pages, and so have checksums in its midst. Its `pieces` are its bytes in each
  page. One within a single page is also parsed in place, as `guide` or `statistics`. For another,
  join the pieces and parse them with the type of that name.
seq:
  - id: header
    type: header
    size: 4092
instances:
  pages:
    pos: 0
    type: page
    size: 4096
    repeat: expr
    repeat-expr: header.page_count
types:
  page:
    seq:
      - id: payload
        size: 4092
      - id: checksum
        type: u4
        doc: The CRC-32 of `content_id`, the page's offset in the file as a u8, and `payload`.
  header:
    seq:
      - id: magic
        contents: [0x89, EBT, 0x0d, 0x0a, 0x1a, 0x0a]
      - id: version
        type: u2
        valid: 1
      - id: section_count
        type: u2
        valid:
          max: 84
      - id: reserved
        size: 4
      - id: content_id
        type: u8
      - id: page_count
        type: u8
        valid:
          expr: _ * 4096 == _root._io.size
      - id: ending
        type: strz
        size: 16
        encoding: ASCII
      - id: sections
        type: section
        repeat: expr
        repeat-expr: section_count
  section:
    seq:
      - id: kind
        type: u2
        enum: kind
      - id: flags
        type: u2
      - id: layer
        type: u1
        enum: layer
      - id: side
        type: u1
        enum: side
      - id: codec
        type: u2
        enum: codec
      - id: order
        size: 8
        terminator: 0
        doc: In a stream, the pieces' FEN letters.
      - id: extent_offset
        type: u8
        valid:
          max: 4092 * _parent.page_count
      - id: extent_length
        type: u8
        valid:
          max: 4092 * _parent.page_count - extent_offset
      - id: first_page
        type: u8
        valid:
          max: _parent.page_count
      - id: own_pages
        type: u8
        valid:
          max: _parent.page_count - first_page
    instances:
      required:
        value: flags & 1 != 0
      is_stream:
        value: kind == kind::stream and layer.to_i <= 2 and codec.to_i <= 7
      is_statistics:
        value: kind == kind::statistics and (layer == layer::dtz or layer == layer::dtm)
      piece_count:
        value: "extent_length == 0 ? 0 : (extent_offset % 4092 + extent_length + 4091) / 4092"
      pieces:
        type: piece(extent_offset / 4092 + _index, extent_offset, extent_offset + extent_length)
        repeat: expr
        repeat-expr: piece_count
      guide:
        io: _root._io
        pos: extent_offset / 4092 * 4096 + extent_offset % 4092
        size: extent_length
        type: guide(own_pages)
        if: is_stream and piece_count <= 1
      statistics:
        io: _root._io
        pos: extent_offset / 4092 * 4096 + extent_offset % 4092
        size: extent_length
        type: statistics(_parent.ending.length - 1)
        if: is_statistics and piece_count <= 1
  piece:
    doc: The part of one page that lies between two offsets of the payload space.
    params:
      - id: page_number
        type: u8
      - id: extent_start
        type: u8
      - id: extent_end
        type: u8
    instances:
      start:
        value: "extent_start > page_number * 4092 ? extent_start - page_number * 4092 : 0"
      end:
        value: "extent_end < (page_number + 1) * 4092 ? extent_end - page_number * 4092 : 4092"
      bytes:
        io: _root._io
        pos: page_number * 4096 + start
        size: end - start
  guide:
    params:
      - id: own_pages
        type: u8
    seq:
      - id: model
        size: _io.size - 8 * own_pages
        doc: See codecs.md.
      - id: first_cell
        type: u8
        repeat: expr
        repeat-expr: own_pages
  statistics:
    params:
      - id: piece_count
        type: u1
    seq:
      - id: white
        type: part(piece_count)
      - id: black
        type: part(piece_count)
  part:
    params:
      - id: piece_count
        type: u1
    seq:
      - id: draws
        type: varint
      - id: wins
        type: histogram(piece_count)
      - id: losses
        type: histogram(piece_count)
  histogram:
    params:
      - id: piece_count
        type: u1
    seq:
      - id: depth_count
        type: varint
      - id: counts
        type: varint
        repeat: expr
        repeat-expr: depth_count.value
      - id: example_count
        type: varint
      - id: examples
        size: piece_count
        repeat: expr
        repeat-expr: example_count.value
        doc: A square for each piece, in the order of the ending's name.
  varint:
    seq:
      - id: low
        type: u1
      - id: rest
        type: varint
        if: low >= 0x80
    instances:
      value:
        value: "(low >= 0x80 ? rest.value.as<u8> * 128 + low - 0x80 : low).as<u8>"
enums:
  kind:
    1: stream
    2: statistics
  layer:
    0: wdl
    1: dtz
    2: dtm
  side:
    0: white
    1: black
  codec:
    0: constant
    1: lz4
    2: outcome
    3: context
    4: guided
    5: halved
    6: regional
    7: standalone
