"""Shorthand for one site's BlockService."""

from wardwatch.v1 import blocks_pb2 as pb

API = pb.DESCRIPTOR.services_by_name["BlockService"]
GATEWAYS = pb.DESCRIPTOR.services_by_name["GatewayService"]


class Blocking:
    def __init__(self, client, **policy):
        self.client, self.stub = client, client.stub(API)
        self.policy(**policy)

    def policy(self, **changes):
        return self.stub.UpdateBlockPolicy(pb.UpdateBlockPolicyRequest(**changes))

    def standing(self):
        return self.stub.GetBlockPolicy(pb.GetBlockPolicyRequest())

    def listed(self, *states):
        return list(self.stub.ListBlocks(pb.ListBlocksRequest(states=states)).blocks)

    def get(self, block):
        return self.stub.GetBlock(pb.GetBlockRequest(id=block.id)).block

    def propose(self, source, seconds=0, **scope):
        request = pb.ProposeBlockRequest(scope=pb.Scope(source=source, **scope), reason="a test", seconds=seconds)
        return self.stub.ProposeBlock(request).block

    def approve(self, block, by="analyst"):
        return self.stub.ApproveBlock(pb.ApproveBlockRequest(id=block.id, by=by)).block

    def block(self, source, seconds=0, **scope):
        return self.approve(self.propose(source, seconds, **scope))

    def undo(self, block):
        return self.stub.UndoBlock(pb.UndoBlockRequest(id=block.id)).block

    def lift_all(self):
        return self.stub.LiftAllBlocks(pb.LiftAllBlocksRequest()).lifted

    def in_force(self):
        """The sources that a gateway is told to block."""
        reply = self.client.stub(GATEWAYS).SyncBlocks(pb.SyncBlocksRequest(host="probe"))
        return [block.scope.source for block in reply.blocks]
