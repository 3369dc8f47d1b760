description: The CCITT check sum of bytes, a bit at a time. It has a twentieth of NPBench's paper size.
params: {n: 50000}
inputs:
  message: {type: u8, shape: [n]}
steps:
  - map: |
      crc = i32(0xffff)
      for k in 0...n
        byte = i32(message[k])
        for bit in 0...8
          crc = (crc ^ byte).odd? ? (crc >> 1) ^ 0x8408 : crc >> 1
          byte >>= 1
        end
      end
      crc = ~crc & 0xffff
      (crc << 8 | crc >> 8) & 0xffff
    into: out
outputs: [out]
