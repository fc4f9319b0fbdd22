%YAML 1.2
# The fields of tbuf's entry, each aligned. barectf adds the type and the clock.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      default: {$c-type: uint64_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: default
        event-record-types:
          full:
            payload-field-type:
              class: structure
              members:
                - ip: uint64
                - ctx: uint64
                - pmc1: uint32
                - pmc2: uint32
                - a: uint64
                - b: uint64
                - kclock: uint32
          bare:
            payload-field-type: {class: structure, members: [a: uint64, b: uint64]}
