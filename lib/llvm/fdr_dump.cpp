#include "llvm/fdr_dump.h"

#include <cstring>
#include <llvm/XRay/BlockPrinter.h>
#include <llvm/XRay/BlockVerifier.h>
#include <llvm/XRay/FDRRecordProducer.h>
#include <llvm/XRay/RecordPrinter.h>

namespace xray = llvm::xray;

static llvm::Error describe(const xg_llvm_fdr_dump &dump, llvm::StringRef log, uint64_t offset) {
  xray::XRayFileHeader header{};
  header.Version = dump.version;
  llvm::DataExtractor extractor(log, true, 8);
  xray::FileBasedRecordProducer producer(header, extractor, offset);
  std::string text;
  llvm::raw_string_ostream stream(text);
  xray::RecordPrinter lines(stream, "\n");
  xray::BlockPrinter sections(stream, lines);
  xray::BlockVerifier verifier;

  // Version 1 has filler after the record that ends a buffer.
  for (bool ended = false; !ended && offset < log.size();) {
    auto produced = producer.produce();
    if (!produced)
      return produced.takeError();
    xray::Record &record = **produced;
    ended = llvm::isa<xray::EndBufferRecord>(record);
    if (dump.verify && llvm::isa<xray::BufferExtents>(record))
      continue;
    llvm::Error error = dump.verify ? record.apply(verifier) : llvm::Error::success();
    if (!error)
      error = dump.verify ? record.apply(sections) : record.apply(lines);
    if (error)
      return error;
    dump.take(dump.context, stream.str().data(), stream.str().size());
    text.clear();
  }
  return dump.verify ? verifier.verify() : llvm::Error::success();
}

char *xg_llvm_dump_fdr_buffer(const xg_llvm_fdr_dump *dump, const char *log, size_t start,
                              size_t end) {
  llvm::Error error = describe(*dump, llvm::StringRef(log, end), start);
  return error ? strdup(llvm::toString(std::move(error)).c_str()) : nullptr;
}
