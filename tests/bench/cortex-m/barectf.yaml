%YAML 1.2
# The same four events as tbuf's, in the fastest layout that we found. barectf spends about eight
# instructions on a field of any width, so a switch's five values are packed into two.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      default: {frequency: 25000000, $c-type: uint32_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: default
        $features:
          packet:
            total-size-field-type: uint32
            content-size-field-type: uint32
            beginning-timestamp-field-type: uint32
            end-timestamp-field-type: uint32
            discarded-event-records-counter-snapshot-field-type: uint32
          event-record:
            type-id-field-type: uint32
            timestamp-field-type: uint32
        event-record-types:
          switch:
            payload-field-type: {class: structure, members: [threads: uint64, rest: uint64]}
          bare_switch:
            payload-field-type: {class: structure, members: [prev: uint32, next: uint32]}
          ready:
            payload-field-type: {class: structure, members: [thread: uint32]}
          irq_enter:
            payload-field-type: {class: structure, members: [irq: uint32]}
          irq_exit:
            payload-field-type: {class: structure, members: [irq: uint32]}
