"""The parts of a SentencePiece model that we write. Protobuf keeps the other fields as they are.

SentencePiece's own generated module refuses any protobuf older than the one that made it, and
Flower needs an older one.
"""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

WORD_MODEL = 3
UNKNOWN_PIECE, CONTROL_PIECE = 2, 3

_SCHEMA = """
name: "pieces.proto"
message_type {
  name: "Piece"
  field { name: "piece" number: 1 type: TYPE_STRING }
  field { name: "score" number: 2 type: TYPE_FLOAT }
  field { name: "type" number: 3 type: TYPE_INT32 }
}
message_type { name: "Trainer" field { name: "model_type" number: 3 type: TYPE_INT32 } }
message_type {
  name: "Model"
  field { name: "pieces" number: 1 type_name: ".Piece" type: TYPE_MESSAGE label: LABEL_REPEATED }
  field { name: "trainer_spec" number: 2 type_name: ".Trainer" type: TYPE_MESSAGE }
}
"""

_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
PieceModel = message_factory.GetMessageClass(_pool.FindMessageTypeByName("Model"))
