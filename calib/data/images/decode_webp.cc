#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/images/decode.h"

namespace tare {

Result<Picture> DecodeWebp(std::string_view bytes) {
  const Status damaged = InvalidArgument("the WebP image cannot be decoded; replace or remove it");
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  WebPDemuxState state = WEBP_DEMUX_PARSING_HEADER;
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(
      WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  if (state == WEBP_DEMUX_PARSE_ERROR) return damaged;
  if (state != WEBP_DEMUX_DONE) return Truncated();
  // Of an animation, the first frame, which may cover only a part of the canvas.
  WebPIterator frame{};
  if (WebPDemuxGetFrame(file.get(), 1, &frame) == 0) return damaged;
  Picture picture;
  TARE_RETURN_IF_ERROR(Allocate(picture, WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                                WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT), /*channels=*/3));
  const size_t start = frame.y_offset * picture.stride() + frame.x_offset * picture.channels;
  if (WebPDecodeRGBInto(frame.fragment.bytes, frame.fragment.size, &picture.pixels.at(start),
                        picture.pixels.size() - start,
                        static_cast<int>(picture.stride())) == nullptr) {
    return damaged;
  }
  if (WebPChunkIterator exif{}; WebPDemuxGetChunk(file.get(), "EXIF", 1, &exif) != 0) {
    // Some writers keep JPEG's six-byte prefix.
    const std::span block(exif.chunk.bytes, exif.chunk.size);
    ApplyExif(block.size() > 6 && block[0] == 'E' ? block.subspan(6) : block, picture);
  }
  return picture;
}

}  // namespace tare
